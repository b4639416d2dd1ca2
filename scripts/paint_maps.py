from neurofuse.stages.job import main
from neurofuse.stages.maps import run

main(run)
