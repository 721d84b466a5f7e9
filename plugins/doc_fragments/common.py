"""Parts of ``ansible-doc`` pages that modules share through ``extends_documentation_fragment``."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
author:
  - gpulab.profiling maintainers (!UNKNOWN)
options: {}
attributes:
  check_mode:
    description: Can run in check mode, and then changes nothing.
    support: full
"""

    # For a module that changes the host, in place of DOCUMENTATION.
    CHANGE = r"""
author:
  - gpulab.profiling maintainers (!UNKNOWN)
options: {}
attributes:
  check_mode:
    description: Can run in check mode, and then changes nothing.
    support: full
  diff_mode:
    description: Shows what changed, or would change, in diff mode.
    support: full
"""

    SOURCE = r"""
options:
  source:
    description: Where the packages come from.
    type: dict
    default: {kind: host}
    suboptions:
      kind:
        description: The kind of source.
        type: str
        required: true
        choices:
          host: The repositories that the host has.
          distro: Those, with O(source.components) of the distribution's archive enabled.
          repository: The signed repository at O(source.url). The host's own supply the dependencies.
          files: The packages or archives in O(source.files). The host's repositories supply the dependencies.
          bundle: The one bundle in O(source.files), and no repository at all.
      name:
        description: Tells this repository's files on the host from another's.
        type: str
        default: nvidia
      url:
        description: The repository's address, without credentials.
        type: str
      suite:
        description: The apt suite. Leave it out for a flat repository.
        type: str
      components:
        description: The apt components.
        type: list
        elements: str
        default: []
      key_url:
        description: Where the repository's signing key is.
        type: str
      fingerprints:
        description: The keys to accept, as 40 upper-case hexadecimal digits each.
        type: list
        elements: str
        default: []
      files:
        description: Paths on the host.
        type: list
        elements: path
        default: []
      architectures:
        description:
          - Foreign dpkg architectures to enable.
          - Each maps to the server to use if the host's mirror lacks that architecture, or to null.
        type: dict
      install_dir:
        description: A folder to unpack the packages below, in place of installing them. Only for the roles.
        type: str
  access:
    description: How to reach the source. None of this is stored on the host.
    type: dict
    suboptions:
      proxy:
        description: The URL of an HTTP proxy, with credentials if it needs them.
        type: str
      no_proxy:
        description: Hosts and domains to reach without the proxy.
        type: list
        elements: str
        default: []
      credentials:
        description: C(user:password) for the repository, percent-encoded as in a URL.
        type: str
      ca_certificate:
        description: The PEM text of a certificate authority to trust beside the host's own.
        type: str
      timeout:
        description: The seconds of silence after which a download is tried again, twice at most.
        type: int
        default: 30
      lock_timeout:
        description: The seconds to wait for another package manager.
        type: int
        default: 300
      run_id:
        description:
          - For the collection's roles. Calls with one value share the package indexes that they download.
          - The indexes stay in C(/var/tmp) until the caller, or a call with another value, removes them.
        type: str
"""

    LOCK = r"""
options:
  lock_timeout:
    description: The seconds to wait for another package manager.
    type: int
    default: 300
"""

    AS_USER = r"""
author:
  - gpulab.profiling maintainers (!UNKNOWN)
attributes:
  check_mode:
    description: Can run in check mode, and then changes nothing.
    support: none
options:
  user:
    description: Who runs the tool. Only root can act as somebody else.
    type: str
    required: true
  program:
    description: The copy of the tool to run. By default, the one that the user's shell finds.
    type: str
  timeout:
    description: The seconds that the tool may take, beyond any duration that is asked for.
    type: int
    default: 180
  prefix:
    description: A scheduler's command to run the tool through. The scheduler then chooses the GPU.
    type: list
    elements: str
    default: []
  shell_setup:
    description: For bash to run after C(/etc/profile), such as C(module load cuda). Never run as root.
    type: str
"""

    PART = r"""
options: {}
notes:
  - This module is internal. The collection's playbooks and roles call it with options that they work out.
"""

    STEP = r"""
options: {}
notes:
  - This module is internal. It is a step of the collection's playbooks and roles, and runs on the
    controller. Call those instead.
"""
