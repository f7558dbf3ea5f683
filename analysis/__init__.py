"""Lead times, studies, agreement, simulation and reports."""
