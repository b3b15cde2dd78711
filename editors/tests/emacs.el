;;; Look at wide.py through Eglot, and print what Emacs then holds, as JSON.  -*- lexical-binding: t -*-

(defun await (what get)
  (let ((deadline (+ (float-time) 120)) found)
    (while (not (setq found (funcall get)))
      (when (> (float-time) deadline)
        (error "%s never came" what))
      (accept-process-output nil 0.05))
    found))

(find-file "wide.py")
(run-hooks 'post-command-hook) ; Eglot connects after a command, and batch mode has none.
(await "the server" #'eglot-current-server)
(flymake-start)

(let ((diagnostic (car (await "a diagnostic" #'flymake-diagnostics))) hover)
  (search-forward "(fl")
  (eglot-hover-eldoc-function (lambda (text &rest _) (setq hover text)))
  (await "the hover" (lambda () hover))
  (search-forward "grid.resh")
  (princ (json-encode
          (list :underlined (buffer-substring-no-properties (flymake-diagnostic-beg diagnostic)
                                                            (flymake-diagnostic-end diagnostic))
                :hover hover
                :offered (vconcat (all-completions "resh" (nth 2 (eglot-completion-at-point))))))))
