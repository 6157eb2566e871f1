name: Maze
reference: python3 maze.py
