from neurofuse.stages.job import main
from neurofuse.stages.select import run

main(run)
