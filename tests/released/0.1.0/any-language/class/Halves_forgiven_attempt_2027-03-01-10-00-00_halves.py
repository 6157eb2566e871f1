import sys

if len(sys.argv) > 1:
    open("copy.txt", "wb").write(open(sys.argv[1], "rb").read())
    sys.exit(3)
print("Number: ", end="")
sys.stdout.flush()
for line in sys.stdin:
    print("half is %.2f\nNumber: " % (int(line) / 2), end="", flush=True)
print("Goodbye")
