"""Where media waits to be analysed: an S3 bucket, or a private directory."""
