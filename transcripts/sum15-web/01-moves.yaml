# Each board has one right answer, or a pattern that takes every legal one.

name: A win on a row
steps:
  - request: GET /p2turn.php?c0=p2&v0=2&c1=p2&v1=4&c2=&v2=&c3=p1&v3=1&c4=&v4=&c5=p1&v5=3&c6=&v6=&c7=p1&v7=6&c8=&v8=
    headers: {Content-Type: text/plain}
    output: ["2", "9", ""]
---
name: A win on a column
steps:
  - request: GET /p2turn.php?c0=p1&v0=1&c1=p2&v1=2&c2=p1&v2=8&c3=&v3=&c4=&v4=&c5=&v5=&c6=&v6=&c7=p2&v7=7&c8=p1&v8=4
    headers: {Content-Type: text/plain}
    output: ["4", "6", ""]
---
name: A win on a diagonal
steps:
  - request: GET /p2turn.php?c0=p2&v0=3&c1=p1&v1=1&c2=&v2=&c3=p1&v3=2&c4=p2&v4=5&c5=&v5=&c6=&v6=&c7=p1&v7=4&c8=&v8=
    headers: {Content-Type: text/plain}
    output: ["8", "7", ""]
---
name: A win on the other diagonal
steps:
  - request: GET /p2turn.php?c0=p1&v0=1&c1=p1&v1=3&c2=p2&v2=8&c3=&v3=&c4=&v4=&c5=&v5=&c6=p2&v6=2&c7=p1&v7=7&c8=&v8=
    headers: {Content-Type: text/plain}
    output: ["4", "5", ""]
---
name: A win with two numbers
steps:
  - request: GET /p2turn.php?c0=p1&v0=1&c1=p2&v1=8&c2=&v2=&c3=p2&v3=4&c4=p1&v4=2&c5=&v5=&c6=&v6=&c7=p1&v7=3&c8=&v8=
    headers: {Content-Type: text/plain}
    output: ["2", "7", ""]
---
name: The last free square
steps:
  - request: GET /p2turn.php?c0=p1&v0=2&c1=p2&v1=1&c2=p1&v2=3&c3=p2&v3=4&c4=p1&v4=6&c5=p2&v5=5&c6=p1&v6=7&c7=p2&v7=9&c8=&v8=
    headers: {Content-Type: text/plain}
    output: ["8", "8", ""]
---
name: A missing pair is an empty square
steps:
  - request: GET /p2turn.php?c0=p2&v0=2&c1=p2&v1=4&c3=p1&v3=1&c5=p1&v5=3&c7=p1&v7=6
    headers: {Content-Type: text/plain}
    output: ["2", "9", ""]
---
name: The pairs may come in any order
steps:
  - request: GET /p2turn.php?v7=6&c7=p1&v5=3&c5=p1&v3=1&c3=p1&v1=4&c1=p2&v0=2&c0=p2
    headers: {Content-Type: text/plain}
    output: ["2", "9", ""]
---
name: A line of mixed owners does not end the game
steps:
  - request: GET /p2turn.php?c0=p1&v0=4&c1=p2&v1=5&c2=p1&v2=6&c3=&v3=&c4=&v4=&c5=&v5=&c6=&v6=&c7=&v7=&c8=&v8=
    headers: {Content-Type: text/plain}
    pattern: '[3-8]\n[1-37-9]\n'
---
name: A line over 15 does not end the game
steps:
  - request: GET /p2turn.php?c0=p1&v0=9&c1=p1&v1=8&c2=p1&v2=7&c3=p2&v3=1&c4=p2&v4=2&c5=&v5=&c6=&v6=&c7=&v7=&c8=&v8=
    headers: {Content-Type: text/plain}
    pattern: '[5-8]\n[3-6]\n'
---
name: The first reply is legal
steps:
  - request: GET /p2turn.php?c0=&v0=&c1=&v1=&c2=&v2=&c3=&v3=&c4=p1&v4=5&c5=&v5=&c6=&v6=&c7=&v7=&c8=&v8=
    headers: {Content-Type: text/plain}
    pattern: '[0-35-8]\n[1-46-9]\n'
---
name: An empty board gets a move
steps:
  - request: GET /p2turn.php
    headers: {Content-Type: text/plain}
    pattern: '[0-8]\n[1-9]\n'
---
name: The assignment's example, with its stray space
steps:
  - request: GET /p2turn.php?c0=p1&v0=9&c1=&v1=&c2=&v2=&c3=&v3=&%20c4=p2&v4=2&c5=p2&v5=4&c6=&v6=&c7=p1&v7=5&c8=&v8=
    headers: {Content-Type: text/plain}
    pattern: '[12368]\n[13678]\n'
  - request: GET /p2turn.php?c0=p1&v0=9&c1=&v1=&c2=&v2=&c3=&v3=&+c4=p2&v4=2&c5=p2&v5=4&c6=&v6=&c7=p1&v7=5&c8=&v8=
    headers: {Content-Type: text/plain}
    pattern: '[12368]\n[13678]\n'
  - request: GET /p2turn.php?c0=p1&v0=9&c1=&v1=&c2=&v2=&c3=&v3=&c4=p2&v4=2&c5=p2&v5=4&c6=&v6=&c7=p1&v7=5&c8=&v8=
    headers: {Content-Type: text/plain}
    pattern: '[12368]\n[13678]\n'
---
name: The square after a stray space is read
steps:
  - request: GET /p2turn.php?c0=p2&v0=3&c1=p1&v1=1&c2=&v2=&c3=p1&v3=2&%20c4=p2&v4=5&c5=&v5=&c6=&v6=&c7=p1&v7=4&c8=&v8=
    headers: {Content-Type: text/plain}
    output: ["8", "7", ""]
  - request: GET /p2turn.php?c0=p2&v0=3&c1=p1&v1=1&c2=&v2=&c3=p1&v3=2&+c4=p2&v4=5&c5=&v5=&c6=&v6=&c7=p1&v7=4&c8=&v8=
    headers: {Content-Type: text/plain}
    output: ["8", "7", ""]
