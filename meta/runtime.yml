---
requires_ansible: ">=2.16.0"
plugin_routing:
  modules:
    counter_grant:
      action_plugin: gpulab.profiling.without_facts
    counter_option:
      action_plugin: gpulab.profiling.without_facts
    cupti_library:
      action_plugin: gpulab.profiling.without_facts
    group_members:
      action_plugin: gpulab.profiling.without_facts
    gui_port:
      action_plugin: gpulab.profiling.without_facts
    kernel_setting:
      action_plugin: gpulab.profiling.without_facts
    launcher:
      action_plugin: gpulab.profiling.without_facts
    shared_files:
      action_plugin: gpulab.profiling.without_facts
    sources_off:
      action_plugin: gpulab.profiling.without_facts
    tegra_debug_nodes:
      action_plugin: gpulab.profiling.without_facts
    tool_link:
      action_plugin: gpulab.profiling.without_facts
    wsl_timestamps:
      action_plugin: gpulab.profiling.without_facts
