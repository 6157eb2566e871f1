"""Whether a compiled program needs a pinned clock."""

import re


def seeds_from_clock(binary: bytes) -> bool:
    """Whether a compiled program seems to seed its dice from the time."""
    return bool(re.search(rb"\0srand(om|48)?\0", binary)) and b"time\0" in binary
