"""What course systems hand to an instructor, and take back."""
