"""Documentation that several modules share."""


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

    DIFF = r"""
options: {}
attributes:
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
"""

    STEP = r"""
options: {}
notes:
  - This is a step of the collection's playbooks and roles, and runs on the controller. Call those instead;
    its options may change in any release.
"""
