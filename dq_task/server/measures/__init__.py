"""Griffin's measures as the server keeps them, and the jobs that run them."""
