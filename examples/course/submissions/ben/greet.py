name = input("Your name: ")
while not name:
    name = input("Please type a name: ")
print(f"Hello, {name}!")
print("This program is by Ben.")
