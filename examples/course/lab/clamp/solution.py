import sys

name, (value, *bounds) = sys.argv[1], map(int, sys.argv[2:])
print(sorted([value, *bounds])[1] if name == "clamp" else (value > 0) - (value < 0))
