"""The company that the adviser works for. The data files in this folder describe an invented one."""

from memlab.adviser.company.loading import load_company
from memlab.adviser.company.office import TrainingOffice
from memlab.adviser.company.retrieval import search_documents

__all__ = ["TrainingOffice", "load_company", "search_documents"]
