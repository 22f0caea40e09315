"""Where reports come from. A source reports facts and applies one mark; it decides nothing."""
