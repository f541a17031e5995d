"""A sweep's table, the folder that holds it, and its errors against hardware."""
