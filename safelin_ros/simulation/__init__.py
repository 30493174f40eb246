"""True plants, sensors and faults. Nothing that filters, estimates or plans may read them."""
