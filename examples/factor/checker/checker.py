"""Any pair of factors is right, so no answer file could serve."""

import re
import sys
from pathlib import Path

number = int(Path(sys.argv[1]).read_text())
pair = re.fullmatch(rb"\s*(\d{1,13})\s+(\d{1,13})\s*", Path(sys.argv[2]).read_bytes())
if not pair:
    print("WRONG\nexpected two numbers")
elif min(int(pair[1]), int(pair[2])) < 2:
    print("WRONG\nboth factors must be above 1")
elif int(pair[1]) * int(pair[2]) != number:
    print("WRONG\nthe product is another number")
else:
    print("OK")
