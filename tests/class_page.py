"""What index.html holds, without a browser."""

import base64
import json
import re
import zlib


def unfolded(html):
    """Each student's report."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', html)[1])
    return [*map(json.loads, zlib.decompress(base64.b64decode(data["reports"])).splitlines())]
