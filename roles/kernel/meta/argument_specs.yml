---
# Written by `make generate`.
argument_specs:
  main:
    short_description: Lower perf_event_paranoid, and on request ptrace_scope, now and after the next
      boot
    options:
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
      profiling_chroot:
        description: Whether the host is an image that is being built. If so, only boot-time settings
          are written and the proofs are deferred.
        type: raw
        default: auto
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
