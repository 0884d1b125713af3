// Places every tensor of a function in a buffer.
