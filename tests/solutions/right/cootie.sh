#!/bin/sh
body=0 head=0 legs=0 antennae=0 eyes=0 tail=0 turns=0

add() {
    case $1 in
        1) [ $body = 0 ] && body=1 ;;
        2) [ $body = 1 ] && [ $head = 0 ] && head=1 ;;
        3) [ $body = 1 ] && [ $legs -lt 6 ] && legs=$((legs + 1)) ;;
        4) [ $head = 1 ] && [ $antennae -lt 2 ] && antennae=$((antennae + 1)) ;;
        5) [ $head = 1 ] && [ $eyes -lt 2 ] && eyes=$((eyes + 1)) ;;
        6) [ $body = 1 ] && [ $tail = 0 ] && tail=1 ;;
    esac
}

draw() {
    case $antennae in
        1) echo '  !' ;;
        2) echo '  ! !' ;;
    esac
    case $head$eyes in
        10) echo ' (   )' ;;
        11) echo ' (o  )' ;;
        12) echo ' (o o)' ;;
    esac
    for above in 0 2 4; do
        case $((legs - above)) in
            -* | 0) echo '  [ ]' ;;
            1) echo '- [ ]' ;;
            *) echo '- [ ] -' ;;
        esac
    done
    [ $tail = 0 ] || echo '   T'
}

until [ $legs$antennae$eyes$tail = 6221 ]; do
    printf 'Input dice roll: '
    read -r roll || exit 1
    case $roll in
        [1-6])
            turns=$((turns + 1))
            if add "$roll"; then draw; else echo " Can't add a part."; fi
            ;;
        *) echo 'Roll must be between 1 and 6.' ;;
    esac
done
echo 'Congratulations you have completed your cootie!'
echo "It took you $turns turns to finish your cootie."
