name: "The way out"
io: screen
steps:
  - screen:
      - "#######"
      - "#@  # #"
      - "# #  $#"
      - "#######"
      - "Steps: 0"
  - key: "right"
    screen:
      - "#######"
      - "# @ # #"
      - "# #  $#"
      - "#######"
      - "Steps: 1"
  - key: "right"
    screen:
      - "#######"
      - "#  @# #"
      - "# #  $#"
      - "#######"
      - "Steps: 2"
  - key: "down"
    screen:
      - "#######"
      - "#   # #"
      - "# #@ $#"
      - "#######"
      - "Steps: 3"
  - key: "right"
    screen:
      - "#######"
      - "#   # #"
      - "# # @$#"
      - "#######"
      - "Steps: 4"
  - key: "right"
    screen: "Out in 5 steps!"
