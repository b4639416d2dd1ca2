from neurofuse.stages.job import main
from neurofuse.stages.rank import run

main(run)
