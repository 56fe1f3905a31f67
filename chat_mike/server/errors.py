"""Every failure, as the protocol's error object."""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from modeling_mike import InputError


@dataclass
class ApiError(Exception):
    status: int
    message: str
    code: str | None = None
    param: str | None = None
    headers: Mapping[str, str] | None = None

    def response(self) -> JSONResponse:
        kind = "server_error" if self.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
        error = {"message": self.message, "type": kind, "param": self.param, "code": self.code}
        return JSONResponse({"error": error}, self.status, self.headers)


HANDLED = (ApiError, InputError, HTTPException, ClientDisconnect, Exception)


async def error_response(request: Request, error: Exception) -> JSONResponse:
    match error:
        case ApiError():
            return error.response()
        case InputError():
            param = "files" if str(error).startswith("files") else "messages"
            return ApiError(HTTPStatus.BAD_REQUEST, str(error), param=param).response()
        case HTTPException():
            message = f"{error.detail}. Chat is at POST /v1/chat/completions and /v1/responses."
            return ApiError(error.status_code, message, headers=error.headers).response()
        case ClientDisconnect():
            return ApiError(HTTPStatus.BAD_REQUEST, "The client has left.").response()
    # A bug's own words may hold a path, so they go to the log alone.
    return ApiError(HTTPStatus.INTERNAL_SERVER_ERROR, "The server failed. Its log has the cause.").response()
