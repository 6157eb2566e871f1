# Any one-line reason will do.

name: An unknown player is refused
steps:
  - request: GET /p2turn.php?c0=p3&v0=1
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?c0=P1&v0=1
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A number out of range is refused
steps:
  - request: GET /p2turn.php?c0=p1&v0=0
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?c0=p1&v0=10
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?c0=p1&v0=-1
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A number that is not one is refused
steps:
  - request: GET /p2turn.php?c0=p1&v0=x
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?c0=p1&v0=1.5
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?c0=p1&v0=%FF
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A player without a number is refused
steps:
  - request: GET /p2turn.php?c0=p1&v0=
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?c0=p1
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A number without a player is refused
steps:
  - request: GET /p2turn.php?c0=&v0=5
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?v0=5
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A square out of range is refused
steps:
  - request: GET /p2turn.php?c9=p1&v9=1
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A number used twice is refused
steps:
  - request: GET /p2turn.php?c0=p1&v0=5&c4=p2&v4=5&c8=p1&v8=1
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?c0=p1&v0=5&c4=p2&v4=1&c8=p1&v8=5
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A board with p2 ahead is refused
steps:
  - request: GET /p2turn.php?c4=p2&v4=5
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A board with p1 two ahead is refused
steps:
  - request: GET /p2turn.php?c0=p1&v0=1&c4=p1&v4=2
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A board that p1 has won is refused
steps:
  - request: GET /p2turn.php?c0=p1&v0=2&c1=p1&v1=4&c2=p1&v2=9&c3=p2&v3=1&c4=p2&v4=3
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
  - request: GET /p2turn.php?c0=p1&v0=6&c2=p1&v2=9&c4=p2&v4=1
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A board that p2 has won is refused
steps:
  - request: GET /p2turn.php?c0=p1&v0=1&c1=p1&v1=2&c3=p2&v3=3&c4=p2&v4=4&c5=p2&v5=8&c8=p1&v8=6
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
---
name: A full board is refused
steps:
  - request: GET /p2turn.php?c0=p2&v0=1&c1=p2&v1=4&c2=p1&v2=2&c3=p2&v3=7&c4=p1&v4=3&c5=p2&v5=5&c6=p1&v6=9&c7=p1&v7=8&c8=p1&v8=6
    status: 400
    headers: {Content-Type: text/plain}
    pattern: '.+\n?'
