# AMD Instinct MI350X: the MI355X's dies and memory, at a lower clock and 1,000 W in place of 1,400.
# No measurement is known to be of this GPU.
version: 2
base: mi355x
name: mi350x
calibrated: false

clock_mhz: 2200  # assumed: that of the MI350P in mt4g's published run

# From the MI300X to the MI325X, a GEMM's sustained clock grows as the power to the 0.65. This
# value gives the four fifths of the MI355X's that follow from that.
power_headroom: 0.28  # scaled
