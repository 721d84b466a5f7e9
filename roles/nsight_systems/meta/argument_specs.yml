---
# Written by `make generate`.
argument_specs:
  main:
    short_description: Install the Nsight Systems CLI that fits the host, and prove it as an ordinary
      user
    options:
      profiling_users:
        description: Who must be able to profile. C(%name) stands for a group's members. By default, the
          account that called sudo or that Ansible logs in as. Accounts are never created. With only root,
          C(nobody) makes the proof.
        type: raw
        default: []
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
      profiling_nsys_gui_version:
        description: The release of the GUI that will open the reports. Nothing newer is chosen.
        type: raw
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
      profiling_fail_on:
        description: The verdicts that fail the run. C(new) stands for an error or warning that is new
          to the report.
        type: raw
        default:
          - not_ready
          - error
          - unreachable
      profiling_acknowledged:
        description: 'Findings that are known and accepted: a list of ids, or each id with a reason. They
          stay in the report and in the verdict, and fail no run.'
        type: raw
        default: {}
      profiling_shell_setup:
        description: Commands for bash to run as each user after C(/etc/profile), such as C(module load
          cuda). C(~/.bashrc) is not read. PATH, the proofs and captures are taken after them.
        type: raw
