---
requires_ansible: ">=2.16.0"
plugin_routing:
  modules:
    # These change a host, and the action takes no fact from their results.
    counter_grant: {action_plugin: gpulab.profiling.step}
    counter_option: {action_plugin: gpulab.profiling.step}
    cupti_library: {action_plugin: gpulab.profiling.step}
    group_members: {action_plugin: gpulab.profiling.step}
    gui_port: {action_plugin: gpulab.profiling.step}
    health_timer: {action_plugin: gpulab.profiling.step}
    job_scripts: {action_plugin: gpulab.profiling.step}
    kernel_setting: {action_plugin: gpulab.profiling.step}
    launcher: {action_plugin: gpulab.profiling.step}
    shared_files: {action_plugin: gpulab.profiling.step}
    sources_off: {action_plugin: gpulab.profiling.step}
    tegra_debug_nodes: {action_plugin: gpulab.profiling.step}
    tool_link: {action_plugin: gpulab.profiling.step}
    wsl_timestamps: {action_plugin: gpulab.profiling.step}
