"""Tasks, their cost, the joblib workers that perform them, and progress."""
