import sys

readings = [int(word) for word in sys.stdin.read().split()]
if not readings:
    sys.exit("No readings.")
print(f"Lowest: {min(readings)}\nHighest: {max(readings)}")
