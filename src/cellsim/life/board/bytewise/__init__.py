"""The engine with a byte for each cell, which runs any rule that has a `ByteKernel`."""
