int clamp(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

int sign(int value) {
    return (value > 0) - (value < 0)
}
