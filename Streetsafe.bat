@echo off
rem Double-click this file to start Streetsafe on Windows.
setlocal
title Streetsafe
if not exist "%~dp0run.py" goto zipped

rem Without Python, the command "python" exists but only points to the Microsoft Store, so each one is tried.
rem With no runtime, Python's install manager would download one while its output is hidden.
set "PYTHON_MANAGER_AUTOMATIC_INSTALL=false"
set "PYTHON=py -3"
%PYTHON% -c "import importlib.metadata, pip" >nul 2>nul
if %errorlevel% equ 0 goto start
set "PYTHON=python"
%PYTHON% -c "import importlib.metadata, pip" >nul 2>nul
if %errorlevel% equ 0 goto start
call "%~dp0launcher\get-python.bat"
if not defined PYTHON goto failed

:start
%PYTHON% "%~dp0run.py" %*
if %errorlevel% equ 0 exit /b 0
goto failed

:zipped
chcp 65001 >nul
echo Extract the whole zip file first. Then double-click Streetsafe.bat in the new folder.
echo 请先解压整个压缩包，再在解压出的文件夹中双击 Streetsafe.bat

:failed
pause
exit /b 1
