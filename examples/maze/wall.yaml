name: "A wall stops the player"
io: screen
steps:
  - screen:
      - "#######"
      - "#@  # #"
      - "# #  $#"
      - "#######"
      - "Steps: 0"
  - key: "up"
    screen:
      - "#######"
      - "#@  # #"
      - "# #  $#"
      - "#######"
      - "Steps: 0"
  - key: "down"
    screen:
      - "#######"
      - "#   # #"
      - "#@#  $#"
      - "#######"
      - "Steps: 1"
  - keys: "q"
    screen: "You gave up."
