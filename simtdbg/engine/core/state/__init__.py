"""How a machine is laid out: its records, registers, groups of lanes and dirty pages."""
