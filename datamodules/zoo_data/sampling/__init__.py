"""What each step of training sees."""
