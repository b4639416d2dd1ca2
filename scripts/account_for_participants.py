from neurofuse.stages.job import main
from neurofuse.stages.participants import run

main(run)
