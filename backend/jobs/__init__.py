"""Work that runs outside a request: in a child process, or on `ato worker`."""
