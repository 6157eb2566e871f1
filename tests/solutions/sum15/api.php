<?php
// The API as the handout describes it. Unlike the sample, it plays the last legal move.

const LINES = ['012', '345', '678', '036', '147', '258', '048', '246'];

function refuse($reason) {
    http_response_code(400);
    exit($reason);
}

function has_won($own) {
    foreach (LINES as $line) {
        if (array_sum(array_intersect_key($own, array_flip(str_split($line)))) == 15) return true;
    }
    return false;
}

header('Content-Type: text/plain');
if (preg_grep('/^[cv](9|\d\d+)$/', array_keys($_GET))) refuse('no such square');

$own = ['p1' => [], 'p2' => []];
foreach (range(0, 8) as $square) {
    $owner = $_GET["c$square"] ?? '';
    $number = $_GET["v$square"] ?? '';
    if ($owner === '' && $number === '') continue;
    if (!isset($own[$owner]) || !preg_match('/^[1-9]$/D', $number)) refuse('bad square');
    $own[$owner][$square] = (int) $number;
}
$board = $own['p1'] + $own['p2'];
if (array_unique($board) != $board) refuse('repeated number');
if (!in_array(count($own['p1']) - count($own['p2']), [0, 1])) refuse('out of turn');
if (count($board) == 9 || has_won($own['p1']) || has_won($own['p2'])) refuse('finished');

foreach (array_diff(range(0, 8), array_keys($board)) as $square) {
    foreach (array_diff(range(1, 9), $board) as $number) {
        if (has_won($own['p2'] + [$square => $number])) break 2;
    }
}
echo "$square\n$number\n";
