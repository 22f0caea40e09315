"""An IMAP folder. Its mark is a keyword, a flag or a Gmail label. It never sends mail."""
