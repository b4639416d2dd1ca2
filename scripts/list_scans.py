from neurofuse.stages.job import main
from neurofuse.stages.list_scans import run

main(run)
