"""What every other room needs: errors, files, plugins, kernels, the clock and Ray."""
