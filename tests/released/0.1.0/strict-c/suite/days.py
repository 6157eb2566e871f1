print(1000000000 // 86400 + int(input("Days: ")))
