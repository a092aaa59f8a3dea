# One image for the app and its workers. docs/deployment.md says how to run it.
FROM python:3.11-slim-bookworm

# PyPI's torch brings CUDA with it. Name PyTorch's CPU index here for a much smaller image.
ARG TORCH_INDEX=""

ENV PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    LAFF_WORKSPACE=/workspace \
    LAFF_CACHE=/cache/laff \
    HF_HOME=/cache/huggingface \
    NUMBA_CACHE_DIR=/cache/numba

# The libraries come first, so that a change to LAFF does not fetch them again.
COPY requirements.txt pyproject.toml /source/
WORKDIR /source
RUN pip install ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} --no-deps --constraint requirements.txt torch \
    && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > needed.txt \
    && pip install --constraint requirements.txt --requirement needed.txt

COPY . /source
RUN pip install --constraint requirements.txt '.[postgres]' \
    && useradd --create-home --uid 1000 laff \
    && install --directory --owner laff --group laff /workspace /cache

USER laff
WORKDIR /home/laff
VOLUME ["/workspace", "/cache"]
EXPOSE 8501
ENTRYPOINT ["laff"]
CMD ["serve", "--host", "0.0.0.0"]
