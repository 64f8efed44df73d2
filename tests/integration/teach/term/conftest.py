from tests.support.stub_course import make_stub_course

__all__ = ["make_stub_course"]
