from neurofuse.stages.job import main
from neurofuse.stages.split import run

main(run)
