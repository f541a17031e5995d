"""What programs hold: a device, its buffers and modules, and the results of launches."""
