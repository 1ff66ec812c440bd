"""What a study's trials add up to. No answer's size or cost grows with the study's length."""
