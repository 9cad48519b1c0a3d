import express from "express";
import { serve } from "./routes.ts";

serve(express().disable("etag").disable("x-powered-by"));
