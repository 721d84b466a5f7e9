---
# Written by `make generate`.
argument_specs:
  main:
    short_description: Do all of set-up inside a play of your own, with one verdict and the report
    options:
      profiling_hosts:
        description: The hosts or groups to work on, as an Ansible pattern. Set in the inventory, it leaves
          the others listed as C(ok) and untouched.
        type: raw
        default: all
      profiling_serial:
        description: Set up this many hosts at a time; 0 is all. Give it with C(-e).
        type: raw
        default: 0
      profiling_users:
        description: Who must be able to profile. C(%name) stands for a group's members. By default, the
          account that called sudo or that Ansible logs in as. Accounts are never created. With only root,
          C(nobody) makes the proof.
        type: raw
        default: []
      profiling_tools:
        description: 'The tools to install and prove: C(nsys), C(ncu), C(cuda_gdb), C(compute_sanitizer),
          C(cupti), C(nsys_ui), C(ncu_ui), C(graphics), C(nvvp), C(vscode), C(remote_target). A command''s
          name, such as C(cuda-gdb), is accepted too.'
        type: raw
        default:
          - nsys
      profiling_host_command:
        description: Install C(gpulab-profiling), with which users check their own shell.
        type: raw
        default: true
      profiling_monitoring:
        description: Check the host every hour, and write metrics for Prometheus.
        type: raw
        default: false
      profiling_metrics_dir:
        description: The folder on the host that node_exporter's textfile collector reads.
        type: raw
        default: /var/lib/prometheus/node-exporter
      profiling_take_back:
        description: Undo what set-up gave to users and tools that are no longer listed.
        type: raw
        default: false
      profiling_prune:
        description: Remove the releases that an earlier run of set-up installed and then replaced.
        type: raw
        default: false
      profiling_source:
        description: 'Where the tools come from: C(auto), C(host) (repositories that it already has),
          C(nvidia), C(distro), C(file) or C(bundle).'
        type: raw
        default: auto
      profiling_refresh_sources:
        description: Ask the sources now for a better release. A host on a fallback otherwise asks once
          a day.
        type: raw
        default: false
      profiling_nsys_version:
        description: C(auto) keeps a release of NVIDIA's that works, else takes the newest that fits the
          host. Or C(latest), or a release such as C(v2025.3) or C(2025.3.1).
        type: raw
        default: auto
      profiling_tool_versions:
        description: 'The same for the other tools, by name, such as C({ncu: "2024.3", cuda_gdb: "12.4"}).'
        type: raw
        default: {}
      profiling_nsys_gui_version:
        description: The release of the GUI that will open the reports. Nothing newer is chosen.
        type: raw
      profiling_nsys_same_release:
        description: Give one release to all hosts of the run that have this set.
        type: raw
        default: false
      profiling_files:
        description: Your own C(.deb), C(.rpm), C(.run) or tar files. Each entry has C(src) (a path on
          the controller, or a URL), C(sha256) and, in a mixed fleet, C(arch).
        type: raw
        default: []
      profiling_install_dir:
        description: A folder on the hosts, which they may share, to unpack the Nsight tools into in place
          of system packages. It needs no root, and the kernel's settings then stay unless you name one.
        type: raw
      profiling_module_dir:
        description: With C(profiling_install_dir), the folder that gets modulefiles for Lmod and Environment
          Modules.
        type: raw
      profiling_access:
        description: 'When users may profile: C(always), or with C(job) only in a Slurm job that asks
          for it and has the node to itself. The two kernel settings below then apply to such a job.'
        type: raw
        default: always
      profiling_perf_event_paranoid:
        description: 'A ceiling for C(kernel.perf_event_paranoid): set-up lowers a higher level to it,
          and leaves a lower one. Or C(unchanged).'
        type: raw
        default: 1
      profiling_debug_attach:
        description: Set C(kernel.yama.ptrace_scope) to 0, as attaching needs. Any process can then read
          others of its user.
        type: raw
        default: false
      profiling_gpu_counters:
        description: 'Who may read the GPU''s counters: C(users) (the listed ones; from driver R610),
          C(everyone), C(admin) or C(unchanged). Opening them is a side channel between users.'
        type: raw
        default: unchanged
      profiling_reboot:
        description: May reboot where a change needs it; a Slurm node only when drained.
        type: raw
        default: false
      profiling_launchers:
        description: Programs to start with their own libraries first. Each entry has C(program), C(library_path)
          (both on the host) and, if it differs from the program's, the command's C(name).
        type: raw
        default: []
      profiling_vscode_vsix:
        description: The VS Code extension as a file, for hosts without the marketplace.
        type: raw
      profiling_vscode_folder:
        description: The folder in each user's home that gets C(.vscode/).
        type: raw
        default: ~/cuda-project
      profiling_open_gui_port:
        description: With C(remote_target), open port 45555 in firewalld or ufw. Its traffic is plain
          text.
        type: raw
        default: false
      profiling_loaders:
        description: 'Other architectures whose program loaders to install: C(armhf), C(aarch64), C(i386).'
        type: raw
        default: []
      profiling_gpu:
        description: The host's GPU generations, such as C(volta), in place of what is detected. A chroot
          needs this.
        type: raw
        default: []
      profiling_chroot:
        description: Whether the host is an image that is being built. If so, only boot-time settings
          are written and the proofs are deferred.
        type: raw
        default: auto
      profiling_prove:
        description: C(auto) repeats a passed proof only when something that it depends on has changed.
          Or C(always), C(never).
        type: raw
        default: auto
      profiling_proof_timeout:
        description: The seconds that one proof may take. Looking for a failure's cause may take as long
          again.
        type: raw
        default: 180
      profiling_proof_prefix:
        description: A scheduler's command to run GPU proofs through, such as C(srun). A Slurm node without
          it runs none.
        type: raw
        default: []
      profiling_proof_on_busy_gpu:
        description: Let a proof use a GPU that somebody is using.
        type: raw
        default: false
      profiling_proof_on_display_gpu:
        description: Prove ncu and cuda-gdb on a GPU that drives a display, which can freeze the desktop.
        type: raw
        default: false
      profiling_nvidia_url:
        description: The base URL of a mirror of NVIDIA's repositories. It may hold C(user:password@).
        type: raw
        default: https://developer.download.nvidia.com
      profiling_nvidia_fingerprints:
        description: The keys to accept in place of NVIDIA's, for a mirror that signs with its own.
        type: raw
        default: []
      profiling_repositories:
        description: Repositories to try before NVIDIA's. Each entry has C(url), C(key_url), C(fingerprints)
          and, unless it is flat or for rpm, C(suite) and C(components).
        type: raw
        default: []
      profiling_release_rules:
        description: 'Releases to avoid, beside the built-in ones. Each entry has C(first), C(last) or
          both, a C(reason), and an C(effect): C(forbid) (the default), C(known_bad) (unless pinned) or
          C(discourage). It is for nsys unless it names a C(tool).'
        type: raw
        default: []
      profiling_library_packages:
        description: The package to install for a library, by the library's file name. By default, the
          host's package manager is asked.
        type: raw
        default: {}
      profiling_ubuntu_ports_url:
        description: A mirror for the architectures that an Ubuntu host's own mirror lacks. By default,
          Ubuntu's server.
        type: raw
      profiling_proxy:
        description: The host's HTTP proxy for packages and keys. It may hold C(user:password@).
        type: raw
      profiling_no_proxy:
        description: Hosts and domains to reach without that proxy.
        type: raw
        default: []
      profiling_ca_file:
        description: A PEM file on the controller with a private certificate authority to trust for downloads.
        type: raw
      profiling_network_timeout:
        description: The seconds that a mirror may be silent.
        type: raw
        default: 30
      profiling_lock_timeout:
        description: The seconds to wait for another package manager.
        type: raw
        default: 300
      profiling_download_once:
        description: Download each tool once for each platform, and hand it to the hosts from the controller.
        type: raw
        default: false
      profiling_bundle_dir:
        description: The folder on the controller that holds the bundles.
        type: raw
        default: profiling-bundle
      profiling_report_dir:
        description: The folder on the controller for the report and for captures.
        type: raw
        default: profiling-report
      profiling_fail_on:
        description: The verdicts that fail the run. C(new) stands for an error or warning that is new
          to the report.
        type: raw
        default:
          - not_ready
          - error
          - unreachable
      profiling_retired_hosts:
        description: The hosts to drop from the report, by their inventory names.
        type: raw
        default: []
      profiling_acknowledged:
        description: 'Findings that are known and accepted: a list of ids, or each id with a reason. They
          stay in the report and in the verdict, and fail no run.'
        type: raw
        default: {}
      profiling_shell_setup:
        description: Commands for bash to run as each user after C(/etc/profile), such as C(module load
          cuda). C(~/.bashrc) is not read. PATH, the proofs and captures are taken after them.
        type: raw
      profiling_personal_shells:
        description: 'For the doctor: also run each listed user''s own start-up files, such as C(~/.bashrc).
          They are never run in check mode.'
        type: raw
        default: false
      profiling_error:
        description: 'For the doctor: an error that a user saw. It is never read as a template.'
        type: raw
      profiling_error_file:
        description: 'For the doctor: a file that holds such an error.'
        type: raw
      profiling_replay:
        description: 'For the doctor: a host''s saved facts, to diagnose in place of a host.'
        type: raw
      profiling_capture_command:
        description: 'What to capture: a list of words, or a line that is split as a shell would split
          it.'
        type: raw
        default: []
      profiling_capture_tool:
        description: 'The profiler: C(nsys) or C(ncu).'
        type: raw
        default: nsys
      profiling_capture_user:
        description: Who runs the command. By default, the first of C(profiling_users) who is not root.
        type: raw
      profiling_capture_duration:
        description: The most seconds to record; 0 is no limit. The command then runs on to its end.
        type: raw
        default: 60
      profiling_capture_then_end:
        description: End the command and its children when the recording ends.
        type: raw
        default: false
      profiling_capture_delay:
        description: The seconds for which the command warms up before nsys records it.
        type: raw
        default: 0
      profiling_capture_name:
        description: The name of the capture's files. By default, the time.
        type: raw
      profiling_capture_folder:
        description: The command's working folder. By default the user's home, which a relative path starts
          from.
        type: raw
      profiling_capture_environment:
        description: Variables to add to the user's.
        type: raw
        default: {}
      profiling_capture_options:
        description: More options for the profiler. Each replaces a default option of the same name.
        type: raw
        default: []
      profiling_capture_prefix:
        description: A scheduler's command to run it through. By default, C(profiling_proof_prefix).
        type: raw
        default: []
