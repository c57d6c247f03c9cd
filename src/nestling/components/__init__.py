"""Build the classes that settings name, and describe Python objects as such settings."""
